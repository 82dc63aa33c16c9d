"""The work that workers do. `orders` names it for the daemon; `work` does it."""
