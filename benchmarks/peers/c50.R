# Usage: Rscript c50.R TABLE ANSWERS. Rows of TABLE whose y is empty are the test rows.
# Prints the seconds that fitting took, then the rules.
library(C50)
paths <- commandArgs(trailingOnly = TRUE)
table <- read.csv(paths[1], na.strings = "")
table[] <- lapply(table, function(column) {
  if (!is.character(column)) return(as.numeric(column))
  # C5.0 cannot parse a category with only one level.
  factor(column, paste0("v", 0:max(1, as.integer(substring(column, 2)), na.rm = TRUE)))
})
train <- !is.na(table$y)
columns <- names(table) != "y"
x <- table[train, columns, drop = FALSE]
y <- table$y[train]

few <- seq(1, length(y), length.out = min(length(y), 200))
invisible(C5.0(x[few, , drop = FALSE], y[few], rules = TRUE)) # warms R up
invisible(gc())
start <- Sys.time()
model <- C5.0(x, y, rules = TRUE)
seconds <- as.numeric(Sys.time() - start, units = "secs")

test <- table[!train, columns, drop = FALSE]
answers <- data.frame(predicted = as.integer(predict(model, test)) - 1, predict(model, test, type = "prob"))
write.csv(answers, paths[2], row.names = FALSE)
cat(seconds, model$rules, sep = "\n")
