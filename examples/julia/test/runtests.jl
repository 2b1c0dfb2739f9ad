using Dates, Serialization, SparseArrays, Test
using Hedgerow: Hedgerow, HedgerowError, bytes, classify, importance, load, predict, save

fit(X, y; options...) = Hedgerow.fit(X, y; nthread = 2, max_depth = 3, options...)

const n = 600
const rows = (
    size = [row <= 40 ? missing : sin(row) for row in 1:n],
    shop = [row % 19 == 0 ? missing : ("b", "a", "Z", "é")[1+row*row%7%4] for row in 1:n],
    kind = [(:x, :y)[1+row%2] for row in 1:n],
    count = collect(Int32, (1:n) .% 9),
    flag = BitVector(cos.(3 .* (1:n)) .> 0),
    day = Date(2020) .+ Day.(1:n),
)
const y = 3 .* isequal.(rows.shop, "a") .+ 2 .* ismissing.(rows.size) .+ rows.flag
const model = fit(rows, y; num_round = 40)

@testset "named columns" begin
    @test maximum(abs, predict(model, rows) - y) < 0.05
    @test predict(model, (; note = fill(nothing, n), reverse(collect(pairs(rows)))...)) == predict(model, rows)
    @test predict(model, collect(pairs(rows))) == predict(model, rows)
    @test_throws "no order" predict(model, Dict(pairs(rows)))
    @test predict(model, map(column -> column[19:19], rows)) == predict(model, rows)[19:19]
    @test isempty(predict(model, map(column -> column[1:0], rows)))
    @test all(isfinite, predict(model, (; rows..., shop = fill("new", n))))
    @test_throws "no column 'shop'" predict(model, Base.structdiff(rows, (; shop = 0)))
    @test_throws "'shop' has numbers" predict(model, (; rows..., shop = ones(n)))
    @test model.feature_names[argmax(importance(model))] == "shop"
    @test vec(sum(predict(model, rows; output = :contribs); dims = 2)) ≈ predict(model, rows)
end

@testset "matrices" begin
    X = [max.(sin.(1:n), 0) rows.flag (row -> row % 5 == 0 ? NaN : row).(1:n)]
    expected = fit(X, y)
    for same in (replace(X, NaN => missing), Float32.(X), sparse(X), permutedims(X)', view([X X], :, 1:3))
        @test bytes(fit(same, y)) == bytes(expected)
        @test predict(expected, same) == predict(expected, X)
    end
    @test size(predict(fit(X, [y -y]), X)) == (n, 2)
end

@testset "classes and queries" begin
    grades = ["low", "mid", "high"][1 .+ (y .> 0.5) .+ (y .> 2.5)]
    three = fit(rows, grades; validation = (rows, grades, (; weights = ones(n))), eval_metric = ["merror", "mlogloss"])
    @test classify(three, rows) == grades
    @test three.classes == ["high", "low", "mid"] && issorted(three.scores["valid_mlogloss"]; rev = true)
    @test classify(fit(rows, y .> 2.5), rows) == (y .> 2.5)
    @test_throws "no class 'odd'" fit(rows, grades; validation = (rows, fill("odd", n)))
    @test fit(rows, y; objective = "rank:ndcg", groups = string.((1:n) .÷ 30)).rounds == 10
end

@testset "saving and going on" begin
    mktempdir() do folder
        save("$folder/model.json", model)
        serialize("$folder/model.jls", [model])
        @test bytes(load("$folder/model.json")) == bytes(model)
        @test predict(only(deserialize("$folder/model.jls")), rows) == predict(model, rows)
    end
    first = fit(rows, y; num_round = 99, callback = (rounds, _) -> (GC.gc(false); rounds == 25))
    @test bytes(fit(rows, y; num_round = 15, from = first)) == bytes(model)
    interrupt(rounds, _) = rounds == 3 && throw(InterruptException())
    @test @test_logs((:warn, r"interrupted"), fit(rows, y; callback = interrupt)).rounds == 3
end

@testset "errors" begin
    @test_throws "did you mean max_depth" fit(rows, y; max_dept = 2)
    @test_throws "600 rows but 599" fit(rows, y[2:end])
    @test_throws "must be a vector of 600" fit((; rows..., more = [1.0]), y)
    @test_throws HedgerowError load(UInt8[1, 2])
    @test_throws DivideError fit(rows, y; callback = (rounds, _) -> rounds ÷ 0)
end
