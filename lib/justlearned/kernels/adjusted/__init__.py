"""The arithmetic of the adjusted model, and of its rivals. docs/adjusted-model.md has the maths."""
