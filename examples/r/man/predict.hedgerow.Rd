\name{predict.hedgerow}
\alias{predict.hedgerow}
\title{Predict with Boosted Trees}
\description{
Columns and categories are matched by name. A category that training never saw goes the way of most training rows.
}
\usage{
\method{predict}{hedgerow}(object, newdata, type = c("response", "class", "margin", "leaf", "shap"), ...,
  rounds = NULL, base_margin = NULL)
}
\arguments{
  \item{object}{A model.}
  \item{newdata}{A data frame, a matrix or a \code{dgCMatrix}.}
  \item{type}{Values or probabilities; the likeliest class; margins; the node that each tree gives; or SHAP values.}
  \item{...}{\code{device}, \code{nthread} or \code{absent}.}
  \item{rounds}{How many of the first rounds to use.}
  \item{base_margin}{The margins to start from.}
}
\value{
A vector, or a matrix with a column for each output or tree. SHAP values have a column for each feature and then the
bias, and a third dimension for several outputs.
}
\examples{
model <- hedgerow(mpg ~ wt + factor(cyl), mtcars, nthread = 1)
predict(model, head(mtcars), nthread = 1)
}
