# Times auto.arima with three regressors. A line of stdin is the period, the series, and each regressor.
suppressMessages(library(forecast))
rows <- lapply(strsplit(readLines(file("stdin")), " "), as.numeric)
began <- proc.time()[["user.self"]]
for (row in rows) {
  table <- matrix(row[-1], ncol = 4)
  auto.arima(ts(table[, 1], frequency = row[1]), xreg = table[, -1])
}
cat(proc.time()[["user.self"]] - began)
