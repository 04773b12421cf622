"""Could a night run here?"""
