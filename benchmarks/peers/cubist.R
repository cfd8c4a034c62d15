# Usage: Rscript cubist.R TABLE ANSWERS. Rows of TABLE whose y is empty are the test rows.
# Prints the seconds that fitting took, then the model.
library(Cubist)
paths <- commandArgs(trailingOnly = TRUE)
table <- read.csv(paths[1], na.strings = "", stringsAsFactors = TRUE)
train <- !is.na(table$y)
x <- table[, names(table) != "y", drop = FALSE]
seconds <- system.time(model <- cubist(x[train, ], table$y[train]))[["elapsed"]]
write.csv(data.frame(predicted = predict(model, x[!train, ])), paths[2], row.names = FALSE)
cat(seconds, model$model, sep = "\n")
