# As flights.c.
library(hedgerow)
words <- commandArgs(trailingOnly = TRUE)
flights <- read.csv(words[1], stringsAsFactors = TRUE)
parameters <- setNames(as.list(sub(".*=", "", words[-(1:2)])), sub("=.*", "", words[-(1:2)]))
train <- function(...) hedgerow(late ~ ., flights, ...)
cat(system.time(model <- do.call(train, parameters))[["elapsed"]], "\n")
save_model(model, words[2])
