//! MCP with no I/O.
