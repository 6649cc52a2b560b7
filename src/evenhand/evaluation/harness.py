"""The documented address of `evenhand.exports.harness`."""

from evenhand.exports.harness import HarnessModel, main

__all__ = ["HarnessModel", "main"]

if __name__ == "__main__":
    main()
