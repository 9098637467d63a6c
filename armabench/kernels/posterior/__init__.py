"""The loops behind posterior means. They compile apart, since most ARIMAs never need them."""
