# A model holds its bytes, so that it can be saved as any other object. Its handles are made again when they are needed.

model_of <- function(handle) {
  structure(c(.Call(C_model_describe, handle), live = list2env(list(model = handle), parent = emptyenv())), class = "hedgerow")
}

handle_of <- function(model) {
  if (!inherits(model, "hedgerow")) stop("a hedgerow model is needed, not a ", class(model)[1], call. = FALSE)
  if (!.Call(C_is_live, model$live$model)) assign("model", .Call(C_model_read, model$bytes), model$live)
  model$live$model
}

predictor_of <- function(model, words) {
  key <- paste("predictor", Sys.getpid(), paste(words, collapse = " "))
  if (!.Call(C_is_live, model$live[[key]])) assign(key, .Call(C_predictor_new, handle_of(model), words), model$live)
  model$live[[key]]
}

load_model <- function(path) model_of(.Call(C_model_read, path.expand(path)))

save_model <- function(model, path) invisible(.Call(C_model_save, handle_of(model), path.expand(path)))

names_of <- function(model) {
  if (length(model$feature_names) > 0) model$feature_names else paste0("f", seq_len(model$features) - 1)
}

predict.hedgerow <- function(object, newdata, type = c("response", "class", "margin", "leaf", "shap"), ...,
                             rounds = NULL, base_margin = NULL) {
  type <- match.arg(type)
  if (!is.null(object$terms) && is.data.frame(newdata)) {
    newdata <- frame_of(object$terms, newdata, object$columns)
  } else if (is.data.frame(newdata) && all(names_of(object) %in% names(newdata))) {
    newdata <- newdata[names(newdata) %in% names_of(object)]
  }
  output <- c(response = "value", class = "margin", margin = "margin", leaf = "leaf", shap = "contribs")[[type]]
  results <- .Call(
    C_predict, predictor_of(object, words_of(list(...))), data_of(newdata, base_margin = base_margin), nrow(newdata),
    output, if (is.null(rounds)) -1L else rounds
  )
  if (type == "class") return(best_classes(object, results))
  if (type == "shap") return(by_feature(object, results))
  if (type == "leaf") return(results)
  if (ncol(results) == 1) return(results[, 1])
  `colnames<-`(results, if (length(object$classes) == ncol(results)) object$classes)
}

best_classes <- function(model, margins) {
  is_binary <- startsWith(model$objective, "binary:") && model$outputs == 1
  if (!is_binary && !startsWith(model$objective, "multi:")) {
    stop("a model of ", model$objective, " has no one class for each row", call. = FALSE)
  }
  places <- if (is_binary) as.integer(margins > 0) else max.col(margins, "first") - 1L
  if (length(model$classes) == 0) return(if (is.logical(model$label)) places == 1 else places)
  factor(model$classes[places + 1], union(levels(model$label), model$classes), ordered = is.ordered(model$label))
}

by_feature <- function(model, values) {
  columns <- c(names_of(model), "(bias)")
  if (model$outputs == 1) return(`colnames<-`(values, columns))
  outputs <- if (length(model$classes) == model$outputs) model$classes
  array(values, c(nrow(values), length(columns), model$outputs), list(NULL, columns, outputs))
}

importance <- function(model, type = c("total_gain", "gain", "cover", "total_cover", "weight")) {
  scores <- .Call(C_model_importance, handle_of(model), match.arg(type), model$features)
  sort(`names<-`(scores, names_of(model)), decreasing = TRUE)
}

print.hedgerow <- function(x, ...) {
  cat("Boosted trees for ", x$objective, ": ", x$rounds, " rounds on ", x$features, " features\n", sep = "")
  if (length(x$classes) > 0) cat("Classes: ", toString(encodeString(x$classes), 100), "\n", sep = "")
  cat("Most gain: ", toString(encodeString(names(head(importance(x), 5)))), "\n", sep = "")
  invisible(x)
}
