"""The other products: installing them, giving them the estate, and running them at their best."""
