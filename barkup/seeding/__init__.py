"""Tasks with a known right patch, and cases that pair each with a rejected one."""
