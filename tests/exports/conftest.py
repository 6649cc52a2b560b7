from served import backbone, folders  # noqa: F401 (fixtures)
