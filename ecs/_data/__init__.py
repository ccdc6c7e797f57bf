"""What the state is made of: components, columns, limits and errors. It needs no compiler."""
