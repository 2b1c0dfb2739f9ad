# The C interface: its errors, handles, arrays and parameters.

const installed = normpath(@__DIR__, "../../../../lib/libhedgerow.so.1")
const library = isfile(installed) ? installed : "libhedgerow.so.1"

"What the library has refused, or failed to do."
struct HedgerowError <: Exception
    message::String
end

Base.showerror(io::IO, error::HedgerowError) = print(io, "HedgerowError: ", error.message)

"As `@ccall`, on a function of the library that returns a status."
macro checked(call)
    call.args[1] = :(library.$(Symbol(:hedgerow_, call.args[1])))
    esc(:(@ccall($call::Int32) == 0 || throw(HedgerowError(unsafe_string(@ccall library.hedgerow_last_error()::Cstring)))))
end

"It frees what it points to, and keeps alive what that borrows."
mutable struct Handle
    pointer::Ptr{Cvoid}
    borrowed::Vector{Any}
end

Base.unsafe_convert(::Type{Ptr{Cvoid}}, handle::Handle) = handle.pointer

"`make` is given the place for the pointer."
function Handle(make::Function, free::Function, borrowed = [])
    place = Ref(C_NULL)
    GC.@preserve borrowed make(place)
    finalizer(handle -> free(handle.pointer), Handle(place[], borrowed))
end

free_data(pointer) = @ccall library.hedgerow_data_free(pointer::Ptr{Cvoid})::Cvoid
free_model(pointer) = @ccall library.hedgerow_model_free(pointer::Ptr{Cvoid})::Cvoid
free_booster(pointer) = @ccall library.hedgerow_booster_free(pointer::Ptr{Cvoid})::Cvoid
free_predictor(pointer) = @ccall library.hedgerow_predictor_free(pointer::Ptr{Cvoid})::Cvoid

const element_types = (Float32, Float64, Int32, Int64)

struct CArray
    data::Ptr{Cvoid}
    type::Int32
    rows::Int64
    columns::Int64
    row_stride::Int64
    column_stride::Int64
    memory::Int32
end

function CArray(values::VecOrMat{T}) where {T}
    CArray(pointer(values), findfirst(==(T), element_types) - 1, size(values, 1), size(values, 2), 1, size(values, 1), 0)
end

text_of(value) = string(value)
text_of(values::Union{AbstractVector,Tuple}) = "[" * join(map(text_of, values), ",") * "]"

"As name=value. Several metrics are several words."
function words_of(parameters)
    each(name, value) = name == :eval_metric && value isa AbstractVector ? value : (value,)
    String["$name=$(text_of(one))" for (name, value) in pairs(parameters) if value !== nothing for one in each(name, value)]
end
