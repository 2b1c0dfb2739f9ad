"Gradient-boosted trees on CPUs and GPUs. Begin with [`Hedgerow.fit`](@ref)."
module Hedgerow

using Dates: Date, DateTime, value
using Serialization
using SparseArrays

include("library.jl")
include("data.jl")
include("model.jl")
include("training.jl")

end
