"""Dates and their calendars: spacing, seasons, time zones and holidays."""
