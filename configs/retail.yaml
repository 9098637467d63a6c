# A shop's daily sales, with prices and promotions. First run make_retail.py, which writes the data.
data:
  type: csv
  path: retail.csv
  id: [store, sku]
  value: units
  known: [price, promo]
models:
  auto:
  boosting: {pooled: true}
  intermittent:
evaluation: {test: 28, horizon: 28}
