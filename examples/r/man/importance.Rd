\name{importance}
\alias{importance}
\alias{save_model}
\alias{load_model}
\title{Inspect, Save and Load a Model}
\description{
\code{importance} says how much the splits rely on each feature. The others write and read XGBoost's model files.
}
\usage{
importance(model, type = c("total_gain", "gain", "cover", "total_cover", "weight"))
save_model(model, path)
load_model(path)
}
\arguments{
  \item{model}{A model.}
  \item{type}{The sum or the mean of the splits' gains or covers, or as \code{weight} their number.}
  \item{path}{A file. One that ends in \file{.ubj} is written as UBJSON, and any other as JSON.}
}
\value{
\code{importance} gives a named vector, largest first. \code{load_model} gives a model, without any formula.
}
\examples{
importance(hedgerow(mpg ~ ., mtcars, nthread = 1))
}
