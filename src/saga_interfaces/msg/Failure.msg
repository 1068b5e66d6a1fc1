# Why something did not happen.

uint8 code      # One of the codes in ExecuteTask.action; 0 when nothing went wrong.
string message  # One line that names the cause and, where there is one, the fix.
