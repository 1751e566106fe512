//! The shellmux server.
