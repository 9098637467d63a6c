"""What each chart shows, as data. `report/pictures.py` and `templates/charts.js` draw them."""
