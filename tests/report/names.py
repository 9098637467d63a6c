HOSTILE = [
    "=SUM(A1)",
    "<b>x</b><script>alert(1)</script>",
    "[red]",
    "$$x^$$ \\(y\\)",
    "../x",
    "'\"></template><img src=a>&lt;",
    "\x1b[2J",
]
OTHER_SCRIPTS = ["東京 店舗", "Москва", "القاهرة"]
SHORT = {"three": 3, "five": 5, "eight": 8}
LABEL = "<i>$a_$</i>|[/b]'"
