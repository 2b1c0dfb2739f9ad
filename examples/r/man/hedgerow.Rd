\name{hedgerow}
\alias{hedgerow}
\alias{hedgerow.default}
\alias{hedgerow.formula}
\title{Train Boosted Trees}
\description{
Trains gradient-boosted trees. Factors and text are categories, \code{NA} is a missing value, and dates are days.
An interrupt ends the fit with a warning, and gives the rounds that have finished.
}
\usage{
hedgerow(x, ...)
\method{hedgerow}{formula}(formula, data, ..., validation = NULL)
\method{hedgerow}{default}(x, y, ..., weights = NULL, base_margin = NULL, group = NULL,
  validation = NULL, from = NULL, callback = NULL)
}
\arguments{
  \item{formula}{Each variable on its right is a feature. Trees find interactions by themselves.}
  \item{data}{A data frame.}
  \item{x}{A data frame, a matrix or a \code{dgCMatrix}.}
  \item{y}{Numbers, with a column for each target. A factor, text or logical values make a classifier.}
  \item{...}{Parameters by the names that XGBoost gives them, such as \code{num_round}, \code{max_depth}, \code{eta},
    \code{objective}, \code{early_stopping_rounds} and \code{device}. Those that number features count from 0.
    With a formula, also the arguments of the default method.}
  \item{weights}{One for each row.}
  \item{base_margin}{The margins to start from.}
  \item{group}{Each row's query, for ranking. A query's rows must be together.}
  \item{validation}{Rows to score after each round: with a formula a data frame, and otherwise \code{list(x, y)}, which
    may also name \code{weights}, \code{base_margin} and \code{group}.}
  \item{from}{A model to add rounds to.}
  \item{callback}{Is called after each round with its number and the scores. It returns \code{TRUE} to stop.}
}
\value{
A model, which \code{saveRDS} can keep. Its \code{scores} have a row for each round.
}
\seealso{\code{\link{predict.hedgerow}}, \code{\link{importance}}}
\examples{
model <- hedgerow(Species ~ ., iris, num_round = 20, max_depth = 3, nthread = 1)
model
}
