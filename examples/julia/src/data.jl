# Tables as the library takes them. Arrays of its own types are read in place.

is_text(values) = !(eltype(values) <: Union{Missing,Number,Date,DateTime}) && any(x -> x isa Union{AbstractString,Symbol,Char}, values)

number(x::Real) = Float64(x)
number(::Missing) = NaN
number(x::Date) = Float64(value(x - Date(1970)))  # days, as they are to the command
number(x::DateTime) = value(x - DateTime(1970)) / 86_400_000
number(x) = throw(ArgumentError("a $(typeof(x)) is not a number: give text in a named column of its own, and convert any other"))

numbers(values::VecOrMat{<:Union{element_types...}}) = eltype(values) in element_types ? values : number.(values)
numbers(values::AbstractVecOrMat) = collect(Float64, number.(values))
numbers(value) = throw(ArgumentError("a column must be a vector, not a $(typeof(value))"))
floats(values) = eltype(values) == Float32 ? numbers(values) : convert(Array{Float64}, numbers(values))

"In the order of their bytes."
names_in(values) = sort!(unique!(String[string(x) for x in unique(skipmissing(values))]))

"Places among the names, from 0."
function codes_of(values, names)
    places = Dict{String,Float32}(name => place - 1 for (place, name) in enumerate(names))
    code(x) = get(() -> throw(HedgerowError("the model has no class '$x'")), places, string(x))
    Float32[ismissing(x) ? NaN32 : code(x) for x in values]
end

"A column's codes and its names. Each cell is hashed once."
function coded(values)
    met = Dict{eltype(values),Int32}()
    turns = Int32[get!(met, x, length(met) + 1) for x in values]
    distinct = sort!(collect(keys(met)); by = Base.Fix1(getindex, met))
    names = names_in(distinct)
    codes_of(distinct, names)[turns], names
end

function set_categories(data, feature, names)
    @checked data_set_categories(data::Ptr{Cvoid}, feature::Int64, names::Ptr{Cstring}, length(names)::Int64)
end

function features_of(X::AbstractMatrix)
    values = numbers(X)
    Handle(out -> @checked(data_from_dense(CArray(values)::Ref{CArray}, out::Ref{Ptr{Cvoid}})), free_data, Any[values])
end

function features_of(X::SparseMatrixCSC)
    arrays = Any[Int64.(X.colptr) .- 1, Int32.(rowvals(X)[1:nnz(X)]) .- Int32(1), floats(nonzeros(X)[1:nnz(X)])]
    offsets, indices, values = map(CArray, arrays)
    Handle(free_data, arrays) do out
        @checked data_from_sparse(size(X, 1)::Int64, size(X, 2)::Int64, offsets::Ref{CArray}, indices::Ref{CArray},
                                  values::Ref{CArray}, 1::Int32, out::Ref{Ptr{Cvoid}})
    end
end

function features_of(columns::Vector{<:Pair})
    read(values) = nonmissingtype(eltype(values)) in (String, Symbol) || is_text(values) ? coded(values) : (numbers(values), nothing)
    parts = Any[read(values) for (_, values) in columns]
    vectors, lists = Any[first(part) for part in parts], Any[last(part) for part in parts]
    arrays, names = CArray[CArray(vector) for vector in vectors], String[string(name) for (name, _) in columns]
    data = Handle(free_data, vectors) do out
        @checked data_from_columns(arrays::Ptr{CArray}, length(arrays)::Int64, out::Ref{Ptr{Cvoid}})
    end
    @checked data_set_names(data::Ptr{Cvoid}, names::Ptr{Cstring}, length(names)::Int64)
    foreach(((place, list),) -> list === nothing || set_categories(data, place - 1, list), enumerate(lists))
    data
end

"A matrix stays one. Named columns become pairs of a name and a vector."
table_of(X::Union{AbstractMatrix,Vector{<:Pair}}) = X
table_of(X::AbstractDict) = throw(ArgumentError("a Dict's columns have no order: give a NamedTuple, or a vector of pairs"))
table_of(X::AbstractArray) = throw(ArgumentError("give a matrix with a row for each case, or named columns"))
table_of(X) = Pair[name => getproperty(X, name) for name in propertynames(X)]

rows_in(X::AbstractMatrix) = size(X, 1)
rows_in(columns) = isempty(columns) ? 0 : length(last(first(columns)))

"`classes` are those that the labels are to be places among, if they are names."
function data_of(X, y = nothing; weights = nothing, base_margin = nothing, groups = nothing, classes = String[])
    data = features_of(table_of(X))
    function set(target, given, convert)
        given === nothing && return
        array = CArray(last(push!(data.borrowed, convert(given))))
        @checked data_set_target(data::Ptr{Cvoid}, target::Cstring, array::Ref{CArray})
    end
    set("labels", y, isempty(classes) ? floats : Base.Fix2(codes_of, classes))
    set("weights", weights, floats)
    set("base_margin", base_margin, floats)
    set("groups", groups, ids -> Int64[place for place in indexin(ids, unique(ids))])
    set_categories(data, -1, classes)
    data
end
