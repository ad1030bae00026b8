"""The optional parts of a `Domain`, one for each job.

Each is a small class whose methods have defaults, so a domain replaces only the parts that it does differently.
`LineMatcher`, `Locating` and `FileStudy` have no default: a domain has them or not.
"""
