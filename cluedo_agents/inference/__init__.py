"""Reading the rivals: beliefs that weigh each deal by how likely it makes what they were seen to do."""
