# Build from the repository's root. EXTRAS is "s3" for the web, "s3,models,hf" for a worker.
FROM python:3.11-slim
ARG EXTRAS=s3
RUN useradd --create-home evalsite && install -d -o evalsite -m 700 /data
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt "/source[$EXTRAS]"
USER evalsite
ENV EVALSITE_HOME=/data HF_HOME=/data/hub PYTHONUNBUFFERED=1
WORKDIR /data
ENTRYPOINT ["evalsite"]
CMD ["serve", "--bind", "0.0.0.0:8000"]
