"""The parts of an .xlsx file, read and edited as XML.

No library does this job. openpyxl drops the results of formulas, and charts, when it saves, and reads more slowly.
calamine gives no number formats, and refuses a sheet with an error such as `#SPILL!`.
"""
