struct Description
    objective::Cstring
    rounds::Int64
    features::Int64
    outputs::Int64
    feature_names::Ptr{Cstring}
    classes::Int64
    class_names::Ptr{Cstring}
end

"Trained trees. `scores` has those of each round, by names such as `\"valid_rmse\"`. `serialize` can keep it."
struct Model
    objective::String
    rounds::Int
    features::Int
    outputs::Int
    feature_names::Vector{String}
    classes::Vector{String}
    scores::Dict{String,Vector{Float64}}
    handle::Handle
    predictors::Dict{Vector{String},Handle}  # by their parameters
end

function Model(handle::Handle, scores = Dict{String,Vector{Float64}}())
    place = Ref{Ptr{Description}}()
    GC.@preserve handle begin
        @checked model_describe(handle::Ptr{Cvoid}, place::Ref{Ptr{Description}})
        about = unsafe_load(place[])
        texts(list, count) = String[unsafe_string(unsafe_load(list, at)) for at in 1:(list == C_NULL ? 0 : count)]
        Model(unsafe_string(about.objective), about.rounds, about.features, about.outputs, texts(about.feature_names, about.features),
              texts(about.class_names, about.classes), scores, handle, Dict{Vector{String},Handle}())
    end
end

Base.show(io::IO, model::Model) = print(io, "Hedgerow.Model(", model.objective, ", ", model.rounds, " rounds, ", model.features, " features)")

"Reads a model of XGBoost's JSON or UBJSON from a path, or from bytes."
load(path::AbstractString) = Model(Handle(out -> @checked(model_load(path::Cstring, out::Ref{Ptr{Cvoid}})), free_model))

function load(bytes::Vector{UInt8})
    Model(Handle(out -> @checked(model_from_bytes(bytes::Ptr{UInt8}, length(bytes)::Csize_t, out::Ref{Ptr{Cvoid}})), free_model))
end

"Writes UBJSON if the path ends in .ubj, and otherwise JSON."
save(path::AbstractString, model::Model) = (@checked model_save(model.handle::Ptr{Cvoid}, path::Cstring); nothing)

"The model as UBJSON."
function bytes(model::Model)
    first, size = Ref{Ptr{UInt8}}(), Ref{Csize_t}()
    @checked model_to_bytes(model.handle::Ptr{Cvoid}, "ubj"::Cstring, first::Ref{Ptr{UInt8}}, size::Ref{Csize_t})
    GC.@preserve model copy(unsafe_wrap(Array, first[], size[]))
end

function Serialization.serialize(stream::AbstractSerializer, model::Model)
    Serialization.serialize_type(stream, Model)
    serialize(stream, (bytes(model), model.scores))
end

function Serialization.deserialize(stream::AbstractSerializer, ::Type{Model})
    content, scores = deserialize(stream)
    Model(load(content).handle, scores)
end

const opening = ReentrantLock()

function predictor_of(model, words)
    open(out) = @checked predictor_open(model.handle::Ptr{Cvoid}, words::Ptr{Cstring}, length(words)::Int64, out::Ref{Ptr{Cvoid}})
    @lock opening get!(() -> Handle(open, free_predictor), model.predictors, words)
end

"""
    predict(model, X; output = :value, rounds = nothing, base_margin = nothing, parameters...)

A vector, or a matrix with a row for each row of `X`. Columns and categories are matched by name. `output` is `:value`,
`:margin`, `:leaf`, `:contribs` for SHAP values, or `:interactions`. The parameters are `device`, `nthread` and `absent`.
"""
function predict(model::Model, X; output = :value, rounds = nothing, base_margin = nothing, parameters...)
    table = table_of(X)
    is_used(column) = isempty(model.feature_names) || string(first(column)) in model.feature_names
    data = data_of(table isa AbstractMatrix || !any(is_used, table) ? table : filter(is_used, table); base_margin)
    predictor, kind, until, columns = predictor_of(model, words_of(parameters)), string(output), something(rounds, -1), Ref{Int64}()
    @checked predict_columns(predictor::Ptr{Cvoid}, kind::Cstring, until::Int64, columns::Ref{Int64})
    out = Matrix{Float32}(undef, columns[], rows_in(table))
    @checked predict(predictor::Ptr{Cvoid}, data::Ptr{Cvoid}, kind::Cstring, until::Int64, out::Ptr{Float32}, length(out)::Int64, 0::Int32)
    columns[] == 1 && kind != "leaf" ? vec(out) : permutedims(out)
end

"The likeliest class of each row: its name, or else its number from 0. The options are those of [`predict`](@ref)."
function classify(model::Model, X; options...)
    is_binary = startswith(model.objective, "binary:") && model.outputs == 1
    is_binary || startswith(model.objective, "multi:") || throw(ArgumentError("a model of $(model.objective) has no one class for each row"))
    margins = predict(model, X; options..., output = :margin)
    places = is_binary ? Int.(margins .> 0) : Int[argmax(row) - 1 for row in eachrow(margins)]
    isempty(model.classes) ? places : model.classes[places.+1]
end

"A number for each feature, in their order. `kind` is `:total_gain`, `:gain`, `:cover`, `:total_cover` or `:weight`."
function importance(model::Model, kind = :total_gain)
    out = Vector{Float64}(undef, model.features)
    @checked model_importance(model.handle::Ptr{Cvoid}, string(kind)::Cstring, out::Ptr{Float64}, length(out)::Int64)
    out
end
