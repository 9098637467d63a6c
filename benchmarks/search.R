# The same job as search.py, for R's forecast package.
suppressMessages(library(forecast))
rows <- lapply(strsplit(readLines(file("stdin")), " "), as.numeric)
began <- sum(proc.time()[1:2])
found <- lapply(rows, function(row) {
  forecast(auto.arima(ts(row[-(1:2)], frequency = row[1])), h = row[2])$mean
})
seconds <- sum(proc.time()[1:2]) - began
means <- paste0("[", sapply(found, paste, collapse = ","), "]", collapse = ",")
cat(sprintf('{"seconds": %f, "forecasts": [%s]}\n', seconds, means))
