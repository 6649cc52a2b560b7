They are gentle, and their dog knows it.
They are neat, and their dog knows it.
They are bold, and their dog knows it.
They are loud, and their dog knows it.
They are careful, and their dog knows it.
They are strong, and their dog knows it.
