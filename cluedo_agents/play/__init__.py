"""People at the table: playing in a browser or a terminal, studies, and replays."""
