struct Score
    data::Cstring
    metric::Cstring
    value::Float64
end

mutable struct Watch
    callback::Any
    scores::Dict{String,Vector{Float64}}
    failure::Any
end

"An exception must not pass through the library, so it waits until the fit has ended."
function after_round(watch::Watch, rounds::Int64, scores::Ptr{Score}, count::Int64)::Int32
    try
        reenable_sigint() do
            latest = Dict("$(unsafe_string(of.data))_$(unsafe_string(of.metric))" => of.value for of in unsafe_wrap(Array, scores, count))
            foreach(((name, value),) -> push!(get!(watch.scores, name, Float64[]), value), collect(latest))
            watch.callback !== nothing && watch.callback(rounds, latest) === true
        end
    catch failure
        watch.failure = failure
        true
    end
end

"""
    fit(X, y; weights, base_margin, groups, validation, from, callback, parameters...)

Trains a [`Model`](@ref). `X` is a matrix, a sparse matrix, or named columns such as a `NamedTuple`, in which text and
symbols are categories. `missing` and `NaN` are missing values. Text, symbols or booleans in `y` make a classifier.

The parameters have XGBoost's names, as in `num_round = 100, max_depth = 8, device = "cuda"`. `validation` is `(X, y)`,
or `(X, y, (; weights, base_margin, groups))`. `from` is a model to add rounds to. `callback(rounds, scores)` returns
`true` to stop. An interrupt ends the fit with a warning, and gives the rounds that have finished.
"""
function fit(X, y; weights = nothing, base_margin = nothing, groups = nothing, validation = nothing, from = nothing,
             callback = nothing, objective = nothing, parameters...)
    classes = from !== nothing ? from.classes : is_text(y) ? names_in(y) : String[]
    if from === nothing && objective === nothing && (!isempty(classes) || nonmissingtype(eltype(y)) == Bool)
        objective = length(classes) > 2 ? "multi:softprob" : "binary:logistic"
    end
    words, earlier = words_of((; objective, parameters...)), from === nothing ? C_NULL : from.handle
    booster = Handle(free_booster) do out
        @checked booster_open(words::Ptr{Cstring}, length(words)::Int64, earlier::Ptr{Cvoid}, C_NULL::Ptr{Cvoid}, out::Ref{Ptr{Cvoid}})
    end
    watch = Watch(callback, Dict(), nothing)
    try
        training = data_of(X, y; weights, base_margin, groups, classes)
        held_out = validation === nothing ? Handle[] : [data_of(validation[1], validation[2]; get(validation, 3, ())..., classes)]
        pointers = Ptr{Cvoid}[data.pointer for data in held_out]
        report = @cfunction(after_round, Int32, (Ref{Watch}, Int64, Ptr{Score}, Int64))
        @checked booster_set_callback(booster::Ptr{Cvoid}, report::Ptr{Cvoid}, watch::Ref{Watch})
        handle = GC.@preserve watch held_out disable_sigint() do
            Handle(free_model) do out
                @checked fit(booster::Ptr{Cvoid}, training::Ptr{Cvoid}, pointers::Ptr{Ptr{Cvoid}}, length(pointers)::Int64, out::Ref{Ptr{Cvoid}})
            end
        end
        model = Model(handle, watch.scores)
        watch.failure isa Union{Nothing,InterruptException} || throw(watch.failure)
        watch.failure === nothing || @warn "The fit was interrupted, and the model has its first $(model.rounds) rounds"
        model
    finally
        finalize(booster)
    end
end
