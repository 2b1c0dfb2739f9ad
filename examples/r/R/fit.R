# Training.

hedgerow <- function(x, ...) UseMethod("hedgerow")

hedgerow.default <- function(x, y, ..., weights = NULL, base_margin = NULL, group = NULL, validation = NULL,
                             from = NULL, callback = NULL) {
  parameters <- list(...)
  classes <- if (!is.null(from)) from$classes else if (is_categorical(y)) classes_of(y)
  if (is.null(from) && is.null(parameters[["objective"]]) && (length(classes) > 0 || is.logical(y))) {
    parameters$objective <- if (length(classes) > 2) "multi:softprob" else "binary:logistic"
  }
  sets <- list(data_of(x, y, weights, base_margin, group, classes))
  if (!is.null(validation)) sets[[2]] <- do.call(data_of, c(validation, list(classes = classes)))

  scores <- list()
  after_round <- function(values, sets, metrics) {
    scores[[length(scores) + 1]] <<- `names<-`(values, paste(sets, metrics, sep = "_"))
    !is.null(callback) && isTRUE(callback(length(scores), scores[[length(scores)]]))
  }
  result <- .Call(C_fit, words_of(parameters), if (!is.null(from)) handle_of(from), sets, after_round)
  model <- model_of(result[[1]])
  model$label <- if (!is.null(from)) from$label else if (is.factor(y) || is.logical(y)) unname(y[0])
  model$scores <- as.data.frame(do.call(rbind, scores))
  if (result[[2]]) warning("the fit was interrupted, and the model has its first ", model$rounds, " rounds", call. = FALSE)
  model
}

# A factor's own order says which of two classes is the positive one.
classes_of <- function(y) if (is.factor(y)) levels(droplevels(y)) else coded(y)$names

hedgerow.formula <- function(formula, data, ..., validation = NULL) {
  whole <- terms(formula, data = data)
  if (attr(whole, "response") == 0 || length(attr(whole, "term.labels")) == 0 || !is.null(attr(whole, "offset"))) {
    stop("write the formula as y ~ a + b, and give any offset as base_margin", call. = FALSE)
  }
  used <- as.list(attr(whole, "variables"))[-1][rowSums(attr(whole, "factors")) > 0]
  sum_of_used <- Reduce(function(left, right) call("+", left, right), used)
  training <- model.frame(`[[<-`(formula, 3, sum_of_used), data, na.action = na.pass)
  if (!is.null(validation)) {
    held_out <- frame_of(terms(training), validation, names(data))
    validation <- list(held_out[-1], model.response(held_out))
  }
  model <- hedgerow.default(training[-1], training[[1]], ..., validation = validation)
  model$columns <- intersect(all.vars(terms(training)), names(data))
  model$terms <- stats::delete.response(terms(training))
  environment(model$terms) <- topenv(environment(formula)) # or a saved model would hold its caller's data
  model
}
