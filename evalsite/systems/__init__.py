"""Systems, their responses, and the jobs that train and decode them."""
