# As flights.c.
using Hedgerow
header, rows... = split.(readlines(ARGS[1]), ",")
column(place) = place > 7 ? String[row[place] for row in rows] : Int[parse(Int, row[place]) for row in rows]
X, y = [name => column(place) for (place, name) in enumerate(header) if place > 1], column(1)
parameters = [Symbol(name) => String(value) for (name, value) in split.(ARGS[3:end], "=")]
Hedgerow.fit(X, y; parameters..., num_round = "1")  # which compiles it
GC.gc()  # of the text, as R's system.time does
println(@elapsed model = Hedgerow.fit(X, y; parameters...))
Hedgerow.save(ARGS[2], model)
