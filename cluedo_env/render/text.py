def view_as_text(): pass
