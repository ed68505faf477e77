"""The local web app: a thin front on the Python interface, which reads and writes ordinary study files."""
