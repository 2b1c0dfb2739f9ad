"""The sweep over settings: its cases, their inputs, the fits, and the verdict on their times."""
