"""The Fellegi-Sunter model of record linkage, which `retrieve` on people and `dedupe` share.

`comparison` gives each field of a pair its level of agreement, `blocking` picks the pairs worth comparing, `odds`
turns the levels into log odds, and `fitting` fits those to the cases.
"""
