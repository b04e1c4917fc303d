"""Tables, figures and the report, made from what a method has found."""
