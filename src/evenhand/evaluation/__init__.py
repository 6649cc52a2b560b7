"""Kept for programs that import `evenhand.exports.harness`."""
