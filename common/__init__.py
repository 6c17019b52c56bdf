"""What any command needs, and is no part of chess: errors, files, progress, tables and charts."""
