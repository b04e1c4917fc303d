"""The analyses of Rodrigue, Philippe & Lartillot (2010) and Rodrigue (2013), through the functions of mpimutsel."""
