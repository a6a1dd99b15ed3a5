"""Other people's bots and saved tables, read as their authors wrote them."""
