"""Message conversion, transform history, frame assembly and node helpers."""
