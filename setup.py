from setuptools import setup

# colcon cannot read requires-python from pyproject.toml.
setup(python_requires=">=3.10")
