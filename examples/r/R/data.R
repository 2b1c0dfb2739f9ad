# Tables and parameters as the library takes them.

is_categorical <- function(column) is.factor(column) || is.character(column)

# Places from 0 in a list of names, which is in the order of their bytes whatever the locale is.
coded <- function(column) {
  column <- if (is.factor(column)) column else factor(column, unique(column[!is.na(column)]))
  given <- enc2utf8(levels(column))
  names <- sort(given[tabulate(column, length(given)) > 0], method = "radix")
  list(values = (match(given, names) - 1)[column], names = names)
}

# Dates, times and durations are days, as they are to the command.
numbers <- function(column, what) {
  if (inherits(column, "POSIXt")) return(as.double(as.POSIXct(column)) / 86400)
  if (inherits(column, "difftime")) return(as.double(column, units = "days"))
  if (!(is.numeric(column) || is.logical(column) || inherits(column, "Date"))) {
    stop(what, " must hold numbers, but its class is ", class(column)[1], " and its type ", typeof(column), call. = FALSE)
  }
  if (is.matrix(column)) `storage.mode<-`(column, "double") else as.double(column)
}

# A variable that was one of the training data's `columns` must not be found outside the data.
frame_of <- function(terms, data, columns) {
  lacking <- setdiff(intersect(all.vars(terms), columns), names(data))
  if (length(lacking) > 0) stop("the data has no column '", lacking[1], "'", call. = FALSE)
  model.frame(terms, data, na.action = na.pass)
}

features_of <- function(x) {
  if (inherits(x, "dgCMatrix")) return(list(values = x))
  if (is.matrix(x)) return(list(values = numbers(x, "x")))
  if (!is.data.frame(x)) stop("x must be a data frame, a matrix or a dgCMatrix", call. = FALSE)
  columns <- Map(function(column, name) {
    if (NCOL(column) != 1) stop("the column '", name, "' is a matrix: give each feature its own", call. = FALSE)
    if (is_categorical(column)) coded(column) else list(values = numbers(column, paste0("the column '", name, "'")))
  }, x, names(x))
  list(values = lapply(columns, `[[`, "values"), lists = lapply(columns, `[[`, "names"))
}

# `classes` are those that the labels are to be places among, if they are names.
labels_of <- function(y, classes) {
  if (length(classes) == 0 || is.null(y)) return(if (!is.null(y)) numbers(y, "y"))
  places <- match(as.character(y), classes)
  unknown <- y[is.na(places) & !is.na(y)]
  if (length(unknown) > 0) stop("the model has no class '", unknown[1], "'", call. = FALSE)
  places - 1
}

data_of <- function(x, y = NULL, weights = NULL, base_margin = NULL, group = NULL, classes = NULL) {
  if (anyNA(group)) stop("every row needs its group", call. = FALSE)
  features <- features_of(x)
  targets <- list(
    labels = labels_of(y, classes),
    weights = if (!is.null(weights)) numbers(weights, "weights"),
    base_margin = if (!is.null(base_margin)) numbers(base_margin, "base_margin"),
    groups = if (!is.null(group)) match(group, unique(group))
  )
  .Call(C_data_new, features$values, colnames(x), c(list(classes), features$lists), Filter(Negate(is.null), targets))
}

text_of <- function(value) {
  if (is.list(value) || length(value) != 1) return(paste0("[", paste(vapply(value, text_of, ""), collapse = ","), "]"))
  if (is.numeric(value)) sprintf("%.17g", value) else as.character(value)
}

# As "name=value". Several metrics are several words.
words_of <- function(parameters) {
  parameters <- Filter(Negate(is.null), parameters)
  if (length(parameters) > sum(nzchar(names(parameters)))) stop("every parameter needs a name", call. = FALSE)
  words <- Map(function(name, value) {
    if (name == "interaction_constraints" && is.list(value)) value <- lapply(value, as.list)
    paste0(name, "=", if (name == "eval_metric") value else text_of(value))
  }, names(parameters), parameters)
  as.character(unlist(words))
}
