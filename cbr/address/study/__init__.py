"""What a file of typed addresses shows as a whole: its columns, its places, and how well the list covers it."""
