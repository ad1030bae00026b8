"""Which of a table's columns hold an address, judged by their values, with no list to ask. Headers break ties."""
