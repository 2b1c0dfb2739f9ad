library(hedgerow)

fit <- function(...) hedgerow(..., nthread = 2, max_depth = 3)
refuses <- function(call, words) {
  message <- tryCatch(call, error = conditionMessage)
  if (!is.character(message) || !grepl(words, message, fixed = TRUE)) stop("no error about '", words, "': ", message[1])
}

set.seed(1)
rows <- data.frame(
  size = runif(600), shop = sample(c("b", "a", "Z", "\u00e9"), 600, TRUE), kind = factor(sample(3, 600, TRUE), 4:1),
  count = sample(9L, 600, TRUE), flag = runif(600) > 0.5, day = as.Date("2020-01-01") + 1:600
)
rows$size[1:40] <- rows$shop[30:60] <- rows$count[5] <- NA
y <- 3 * (rows$shop %in% "a") + 2 * is.na(rows$size) + rows$flag
model <- fit(rows, y, num_round = 40)

# Factors, text and NA are learnt, and matched by name.
stopifnot(max(abs(predict(model, rows) - y)) < 0.05)
shuffled <- cbind(note = I(as.list(1:600)), rev(transform(rows, shop = factor(shop, c("\u00e9", "Z", "none", "b", "a")))))
stopifnot(identical(predict(model, shuffled), predict(model, rows)))
stopifnot(identical(predict(model, rows[35, ]), predict(model, rows)[35]), length(predict(model, rows[0, ])) == 0)
stopifnot(is.finite(predict(model, transform(rows[1, ], shop = "new"))))
refuses(predict(model, rows[-2]), "no column 'shop'")
refuses(predict(model, transform(rows, shop = 1)), "'shop' has numbers")

# A formula keeps the rows with NA, and needs no column that it leaves out.
by_formula <- fit(y ~ . - id, cbind(rows, y, id = 1:600), num_round = 40)
stopifnot(identical(by_formula$bytes, model$bytes), identical(predict(by_formula, rows), predict(model, rows)))
stopifnot(identical(fit(y ~ log(count) * flag, rows)$feature_names, c("log(count)", "flag")))
size <- rows$size
refuses(predict(by_formula, rows[-1]), "no column 'size'")
stopifnot(identical(predict(model, transform(rows[35, ], shop = NA)), predict(model, rows)[35]))
flowers <- transform(iris[51:150, ], Species = as.ordered(Species))
stopifnot(mean(predict(fit(Species ~ ., flowers), flowers, type = "class") == flowers$Species) > 0.9)
stopifnot(identical(predict(fit(flag ~ I(!flag), rows), rows, type = "class"), rows$flag))
refuses(fit(y ~ size + offset(count), rows), "base_margin")

# Dense and sparse matrices give one model.
x <- cbind(a = pmax(rnorm(600), 0), b = rbinom(600, 1, 0.2), c = c(NA, 1:599))
stopifnot(identical(fit(x, y)$bytes, fit(as.data.frame(x), y)$bytes))
if (requireNamespace("Matrix", quietly = TRUE)) {
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  stopifnot(identical(fit(sparse, y)$bytes, fit(x, y)$bytes), identical(predict(fit(x, y), sparse), predict(fit(x, y), x)))
}

# Classes.
species <- fit(Species ~ ., iris, validation = iris[101:150, ], num_round = 20)
stopifnot(mean(predict(species, iris, "class") == iris$Species) > 0.97)
stopifnot(identical(colnames(predict(species, iris)), levels(iris$Species)), all(diff(species$scores$valid_mlogloss) < 0))
two <- fit(rows, factor(ifelse(y > 2.5, "high", "low"), c("low", "high")))
stopifnot(identical(predict(two, rows) > 0.5, y > 2.5), identical(fit(rows, y > 2.5)$objective, "binary:logistic"))
refuses(fit(iris[1:100, -5], iris$Species[1:100], validation = list(iris[-5], iris$Species)), "no class 'virginica'")

# SHAP values, importance and printing.
stopifnot(isTRUE(all.equal(rowSums(predict(model, rows, "shap")), predict(model, rows), tolerance = 1e-5)))
sums <- apply(predict(species, iris, "shap"), c(1, 3), sum)
stopifnot(isTRUE(all.equal(sums, predict(species, iris, "margin"), tolerance = 1e-5)))
stopifnot(names(importance(model))[1] == "shop", grepl("40 rounds on 6 features", capture.output(model)[1]))

# Saving, and going on.
path <- tempfile(fileext = ".json")
saveRDS(by_formula, path)
stopifnot(identical(predict(readRDS(path), rows), predict(model, rows)))
save_model(readRDS(path), path)
stopifnot(identical(load_model(path)$bytes, model$bytes))
stopifnot(identical(fit(rows, y, num_round = 15, from = fit(rows, y, num_round = 25))$bytes, model$bytes))

# An interrupt keeps the finished rounds.
interrupt <- function(round, scores) if (round == 3) tools::pskill(Sys.getpid(), tools::SIGINT) && FALSE
cut <- withCallingHandlers(fit(rows, y, num_round = 1e6, callback = interrupt), warning = function(warning) {
  stopifnot(grepl("interrupted", conditionMessage(warning)))
  invokeRestart("muffleWarning")
})
stopifnot(cut$rounds %in% 3:4, fit(rows, y, callback = function(round, scores) round == 2)$rounds == 2)

refuses(fit(rows, y, max_dept = 2), "did you mean max_depth")
refuses(fit(rows, y[-1]), "600 rows but 599")
refuses(fit(rows, replace(y, 7, NA)), "row 6")
refuses(fit(as.matrix(rows), y), "must hold numbers")
